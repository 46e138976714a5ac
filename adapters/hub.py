"""Tokenizer files from the Hugging Face hub. Weights and code are never downloaded."""

import re
from collections.abc import Sequence
from pathlib import Path

from harness import progress
from harness.download import patience, while_responsive
from harness.errors import UnavailableError, did_you_mean
from harness.registry import FILE_ENDINGS, missing_path

WELL_KNOWN = (
    "openai-community/gpt2",
    "FacebookAI/xlm-roberta-base",
    "google-bert/bert-base-multilingual-cased",
    "google-t5/t5-small",
    "sentence-transformers/all-MiniLM-L6-v2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
)
_REPOSITORY = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_LONGEST_DOWNLOAD = 300.0


def is_repository(source: str) -> bool:
    if Path(source).exists():
        return False
    if not _REPOSITORY.fullmatch(source) or source.endswith(FILE_ENDINGS):
        raise missing_path(source)
    return True


def hub_file(repository: str, filename: str, revision: str | None) -> Path:
    """A copy that is already in the hub's cache is used as it is, without asking the network."""
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        cached = hub.try_to_load_from_cache(repository, filename, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        url = hub.hf_hub_url(repository, filename, revision=revision)
        # The download retries for minutes, and hides why it failed; one quick request does not.
        while_responsive(lambda _: hub.get_hf_file_metadata(url), patience())
        disable_progress_bars()
        with progress.task(f"Downloading {repository}: {filename}"):
            return Path(
                while_responsive(
                    lambda _: str(hub.hf_hub_download(repository, filename, revision=revision)),
                    _LONGEST_DOWNLOAD,
                )
            )
    except Exception as error:
        raise _explain(repository, filename, error) from error


def hub_folder(repository: str, wanted: Sequence[str], revision: str | None) -> Path:
    """The cache's folder for the repository, with those of `wanted` that it has."""
    import huggingface_hub as hub

    try:
        present = while_responsive(
            lambda _: hub.list_repo_files(repository, revision=revision), patience()
        )
    except Exception as error:
        # Without tokenizer_config.json, the cached files may be a part only.
        cached = hub.try_to_load_from_cache(repository, "tokenizer_config.json", revision=revision)
        if isinstance(cached, str):
            return Path(cached).parent
        raise _explain(repository, "tokenizer", error) from error
    # A download can move the cache on to a newer commit; the second pass brings the rest along.
    for _ in range(2):
        files = [hub_file(repository, name, revision) for name in wanted if name in present]
    if not files:
        raise UnavailableError(f"{repository} has no tokenizer files. Name a model that has them.")
    return files[0].parent


def _explain(repository: str, filename: str, error: Exception) -> UnavailableError:
    from huggingface_hub import errors

    hint = "" if repository in WELL_KNOWN else did_you_mean(repository, WELL_KNOWN)
    log_in = "set HF_TOKEN or run `hf auth login`"
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return UnavailableError(
            f"{repository} is gated. Accept its terms on huggingface.co, then {log_in}."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return UnavailableError(f"{repository} has no such revision. Check revision=.")
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return UnavailableError(f"{repository} has no {filename}. Try transformers:{repository}.")
    if (
        isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError)
        or status == 404
    ):
        return UnavailableError(
            f"{repository} was not found, as a path or on the hub.{hint} "
            f"If it is a private repository, {log_in}."
        )
    if status in (401, 403):
        return UnavailableError(
            f"The hub refused {repository} (HTTP {status}): it is gated, private, missing or "
            f"blocked from here.{hint} Check the name, {log_in}, or give a local folder."
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        cause = "HF_HUB_OFFLINE is set"
    else:
        cause = f"HTTP {status}" if status else str(error).partition("\n")[0]
    return UnavailableError(
        f"{repository} is not cached and the hub cannot be reached ({cause}).{hint} "
        "Go online once, or give a local folder."
    )
