import numpy as np
import pytest

from cyclust._bindings import linalg
from cyclust._bindings.calls import Call, CoreError

from support import R


def symmetric_matrices(d):
    A, low = R(d).normal(size=(d, d)), R(d).normal(size=(d, 1 + d // 3))
    graded = 10.0 ** -np.linspace(0, 100, d)
    yield from (A + A.T, low @ low.T, np.eye(d), np.zeros((d, d)), np.ones((d, d)))
    yield from (np.diag(A[0]), np.eye(d)[::-1], A @ A.T * np.outer(graded, graded))


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
@pytest.mark.parametrize("d", [1, 2, 3, 8, 37, 70])
def test_eigenvectors_rebuild_the_matrix(d, scale):
    for A in symmetric_matrices(d):
        values, vectors = linalg.eigen(np.tril(A) * scale, Call(1))
        slack = 1e-13 * d * np.abs(A).max()
        assert np.abs(values / scale - np.linalg.eigvalsh(A)[::-1]).max() <= slack
        assert np.abs(vectors.T * (values / scale) @ vectors - A).max() <= slack
        assert np.allclose(vectors @ vectors.T, np.eye(d), 0, 1e-13)
        assert (vectors.max(1) == np.abs(vectors).max(1)).all()


@pytest.mark.parametrize("d", [1, 2, 7, 40])
def test_inverse_factor_equals_numpys(d):
    A = R(d).normal(size=(3 * d, d)) * 10.0 ** R(0).integers(-9, 9, d)
    factor = np.linalg.cholesky(A.T @ A)
    assert np.allclose(linalg.inverse_factor(A.T @ A, Call(1)) @ factor, np.eye(d), 0, 1e-12)


@pytest.mark.parametrize("matrix", [np.ones((3, 3)), -np.eye(2), [[np.nan]]])
def test_only_positive_definite_matrices_have_a_factor(matrix):
    with pytest.raises(CoreError, match="degenerate"):
        linalg.inverse_factor(matrix, Call(1))
