from .errors import IdcoreError as IdcoreError
from .version import __version__ as __version__
