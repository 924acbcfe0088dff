"""The vectors of spaCy's models, fetched and read without spaCy."""

import asyncio
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import msgpack
import numpy as np

from textsim.errors import InputError
from textsim.vectors.store import write_vectors

logger = logging.getLogger(__name__)

_VOCABULARY_FILES = ("key2row", "strings.json", "vectors")
_RELEASE = "3.8.0"
# How the hashes of that release begin. The hub serves only a model's latest state, which could be another release.
_HASHES = {
    "de_core_news_lg": "6696595076cc8f64",
    "de_core_news_md": "71986ad327232492",
    "en_core_web_lg": "8949c55c8cb37223",
    "en_core_web_md": "997b3a7fa66d1b77",
    "fr_core_news_md": "20f400e99d61e112",
    "it_core_news_md": "d1e119c324f33b44",
}


def download_model(name: str, folder: Path) -> None:
    """Fill `folder` with the model's vectors, from conda-forge or else from its makers' hub repository."""
    logger.warning("Downloading the word vectors %s. This happens once.", name)
    causes = []
    for source, fetch in (("conda-forge", _from_conda_forge), ("Hugging Face", _from_hub)):
        with TemporaryDirectory(dir=folder) as scratch:
            try:
                vocabulary = _read_vocabulary(fetch(name, Path(scratch)))
            except Exception as error:  # Neither client has a base class for its errors.
                causes.append(f"{source}: {str(error).partition(chr(10))[0][:100] or type(error).__name__}")
                continue
            if write_vectors(folder, *vocabulary).startswith(_HASHES.get(name, "")):
                return
            causes.append(f"{source}: it has other vectors than release {_RELEASE}")
    raise InputError(
        f"cannot download the vectors {name} ({'; '.join(causes)}): check the name and the network, "
        "or set `vectors` to a file"
    )


def _from_hub(name: str, scratch: Path) -> Path:
    from huggingface_hub import hf_hub_download

    for file in _VOCABULARY_FILES:
        hf_hub_download(f"spacy/{name}", f"vocab/{file}", local_dir=scratch)
    return scratch / "vocab"


def _from_conda_forge(name: str, scratch: Path) -> Path:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    async def fetch() -> None:
        client = Client.default_client()
        gateway = Gateway(cache_dir=scratch / "index", client=client)
        found = await gateway.query(["conda-forge"], ["noarch"], [f"spacy-model-{name} =={_RELEASE}"], False)
        records = [record for channel in found for record in channel]
        if not records:
            raise LookupError("no such model")
        newest = max(records, key=lambda record: (record.version, record.build_number))
        await download_and_extract(client, newest.url, scratch / "package", newest.sha256)

    with ThreadPoolExecutor(1) as thread:  # The caller may have an event loop running, as a notebook has.
        thread.submit(asyncio.run, fetch()).result()
    return next((scratch / "package").rglob("key2row")).parent


def _read_vocabulary(folder: Path) -> tuple[list[str], np.ndarray, np.ndarray]:
    word_of = {murmur_hash(word.encode()): word for word in json.loads((folder / "strings.json").read_bytes())}
    key_to_row = msgpack.unpackb((folder / "key2row").read_bytes(), strict_map_key=False)
    # The few keys without a string are spaCy's own symbols.
    row_of = {word_of[key]: row for key, row in key_to_row.items() if key in word_of}
    return list(row_of), np.array(list(row_of.values())), np.load(folder / "vectors", mmap_mode="r")


def murmur_hash(data: bytes) -> int:
    """MurmurHash64A with seed 1, spaCy's key for a string."""
    factor, mask = 0xC6A4A7935BD1E995, (1 << 64) - 1
    value = 1 ^ (len(data) * factor & mask)
    whole = len(data) & ~7
    for start in range(0, whole, 8):
        block = int.from_bytes(data[start : start + 8], "little") * factor & mask
        value = (value ^ ((block ^ block >> 47) * factor & mask)) * factor & mask
    if whole < len(data):
        value = (value ^ int.from_bytes(data[whole:], "little")) * factor & mask
    value = (value ^ value >> 47) * factor & mask
    return value ^ value >> 47
