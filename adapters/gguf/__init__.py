"""The tokenizers inside GGUF models, rebuilt to give llama.cpp's ids."""
