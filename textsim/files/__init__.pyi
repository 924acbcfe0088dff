from .cache import build_once as build_once
from .cache import cache_folder as cache_folder
from .decoding import decode as decode
from .decoding import find_encoding as find_encoding
from .decoding import read_whole as read_whole
from .tomlfile import read_model as read_model
from .tomlfile import validated as validated
