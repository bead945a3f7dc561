import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.fusion import snfpy
from idcore.errors import IdcoreError
from idcore.fuse.snf import SNF, affinity, radii
from idcore.fuse.umkl import UMKL


def our_affinity(view):
    distances = cdist(view, view)
    radius = radii(distances, 20)
    return affinity(distances, radius[:, None], radius, 0.5)


def test_snf_matches_snftool(reference, reference_views):
    for ours, name in [
        (our_affinity(reference_views[0]), "snf_affinity_a"),
        (SNF().fit(reference_views).similarity_, "snf_fused"),
    ]:
        np.testing.assert_allclose(ours, reference(name), rtol=0, atol=1e-8)


def test_affinities_match_snfpy(views):
    view = views[0].astype(float)
    theirs = snfpy().make_affinity(view, metric="euclidean", K=20, mu=0.5, normalize=False)
    np.testing.assert_allclose(our_affinity(view), theirs, rtol=0, atol=1e-10)


@pytest.mark.parametrize(("row", "variant"), [(0, "full"), (1, "sparse"), (2, "statis")])
def test_mkl_weights_match_mixkernel(reference, reference_views, row, variant):
    expected = reference("umkl_weights", skiprows=1, usecols=(1, 2, 3))[row]
    np.testing.assert_allclose(UMKL(variant).fit(reference_views).weights_, expected, atol=1e-6)


def test_mkl_kernel_matches_mixkernel(reference, reference_views):
    kernel = UMKL().fit(reference_views).similarity_
    np.testing.assert_allclose(kernel, reference("umkl_full_kernel"), rtol=0, atol=1e-6)


@pytest.mark.parametrize("variant", ["full", "sparse", "statis"])
def test_mkl_weights_follow_their_views(views, clinical, variant):
    forward = UMKL(variant).fit(views, clinical=clinical).weights_
    backward = UMKL(variant).fit(views[::-1], clinical=clinical).weights_
    assert forward.sum() == pytest.approx(1)
    np.testing.assert_allclose(forward, backward[[2, 1, 0, 3]], atol=1e-5)


def test_an_unknown_variant_lists_the_choices(views):
    with pytest.raises(IdcoreError) as refusal:
        UMKL("dense").fit(views)
    assert "statis" in refusal.value.choices
