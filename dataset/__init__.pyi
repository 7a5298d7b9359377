from .importing import import_tables as import_tables
from .reader import Dataset as Dataset
from .reader import load as load
from .stimuli import StoredStimulus as StoredStimulus
from .stimuli import decode_stimulus as decode_stimulus
from .study import Study as Study
