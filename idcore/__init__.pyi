from .errors import IdcoreError as IdcoreError
from .io.read import read_clinical as read_clinical
from .io.read import read_view as read_view
from .version import __version__ as __version__
