from .errors import IdcoreError as IdcoreError
from .io.read import read_clinical as read_clinical
from .io.read import read_view as read_view
from .reduce.rcur import RCUR as RCUR
from .reduce.rpca import RandomizedPCA as RandomizedPCA
from .version import __version__ as __version__
