"""UMAP, by umap-learn, from our neighbours and our spectral start."""

import threading
import warnings

import numpy as np

from idcore.reduce.laplacian import eigenmap
from idcore.reduce.neighbours import NeighbourExtractor

# umap-learn has parallel kernels, and numba's fallback thread pool aborts if two threads meet.
_one_at_a_time = threading.Lock()


class UMAP(NeighbourExtractor):
    """McInnes, Healy and Melville 2018.

    New samples are placed by their neighbours, since umap-learn's own `transform` gives a sample
    a place that depends on the rest of its batch.

    Parameters
    ----------
    n_components : int
        The dimensions to extract.
    random_state : int

    Examples
    --------
    >>> idcore.UMAP(3).fit_transform(cohort.cleaned("mrna")).shape
    (80, 3)
    """

    def _lay_out(self, squared: np.ndarray, size: int) -> np.ndarray:
        nearest = self._connected_neighbours(squared)
        # The library's own start fails when the dimensions come near the number of samples.
        start = eigenmap(nearest, size, self.random_state).astype(np.float32)
        with_self = np.column_stack([np.arange(len(nearest)), nearest])
        distances = np.sqrt(np.take_along_axis(squared, with_self, axis=1))
        if len(nearest) == with_self.shape[1]:  # it takes fewer neighbours than samples
            if len(nearest) == 2:
                return start
            with_self, distances = with_self[:, :-1], distances[:, :-1]
        with _one_at_a_time, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "precomputed_knn")  # warns that it cannot transform
            import umap

            layout = umap.UMAP(
                n_neighbors=with_self.shape[1],
                n_components=size,
                precomputed_knn=(with_self, (distances / distances.max()).astype(np.float32)),
                init=start,
                compatibility_layout=True,
                random_state=np.random.default_rng(self.random_state).integers(2**31).item(),
                n_jobs=1,
            )
            # Given the neighbours and the start, it takes only the number of rows from its input.
            points = layout.fit_transform(start)
        return points - points.mean(axis=0)
