"""From paths to text: finding files, decompressing, decoding and cutting them into shards."""
