from .check import SUGGESTIONS as SUGGESTIONS
from .check import Finding as Finding
from .check import check_segmentation as check_segmentation
from .thresholds import MIN_ANSWERS as MIN_ANSWERS
from .usage import MilieuKeywords as MilieuKeywords
from .usage import keyword_use as keyword_use
from .usage import lexicon_of as lexicon_of
from .usage import unknown_words as unknown_words
