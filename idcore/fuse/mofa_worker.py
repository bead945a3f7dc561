"""The script that runs mofapy2, in a process of its own: see `mofa_process`.

It answers pickled requests from its parent on stdin with pickled replies on stdout.
"""

import os
import pickle
import queue
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np


def fit(views: list[np.ndarray], start: np.ndarray, seed: int) -> dict[str, Any]:
    from mofapy2.run.entry_point import entry_point

    mofa = entry_point()
    mofa.set_data_options(use_float32=True)
    mofa.set_data_matrix([[view] for view in views], likelihoods=["gaussian"] * len(views))
    mofa.set_model_options(factors=start.shape[1], spikeslab_weights=True, ard_weights=True)
    mofa.set_train_options(seed=seed, quiet=True)
    mofa.build()
    nodes = mofa.model.nodes
    # mofapy2 starts from principal components too, but shrunk to ±1 and with a variance of 1.
    # On reduced views its sparsity prior then kills most factors before they can form.
    nodes["Z"].Q.setParameters(mean=start, var=np.full_like(start, 0.01))
    nodes["Z"].Q.updateExpectations()
    mofa.run()
    return {
        "factors": nodes["Z"].getExpectation(),
        "weights": np.vstack(nodes["W"].getExpectation()),
        "precisions": np.concatenate([view[0] for view in nodes["Tau"].getExpectation()]),
        "converged": len(mofa.model.train_stats["elbo"]) <= mofa.train_opts["maxiter"],
    }


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Before the listener starts: on Windows, loading SciPy deadlocks while a thread reads stdin.
    import_module("mofapy2.run.entry_point")
    requests: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()

    def listen() -> None:
        # The pipe closes however the parent ends, and then this process ends too, even mid-fit.
        with suppress(Exception), os.fdopen(os.dup(0), "rb") as pipe:
            while True:
                requests.put(pickle.load(pipe))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        reply: dict[str, Any] | str
        try:
            reply = fit(*requests.get())
        except (Exception, SystemExit) as error:
            reply = repr(error)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
