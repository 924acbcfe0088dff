from .loading import load_vectors as load_vectors
from .models import Models as Models
from .models import default_path as default_path
from .names import ENDINGS as ENDINGS
from .names import default_vectors as default_vectors
from .names import kind_of as kind_of
from .training import Training as Training
from .training import train as train
