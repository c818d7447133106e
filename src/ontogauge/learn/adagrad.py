"""Row-wise Adagrad. On a wide, sparsely updated table it needs a third of the memory traffic of Adam."""

import numpy as np

from ontogauge.ontology.arrays import FloatArray, IntArray

# Prevents a converged row from taking a full step on a vanishing gradient.
_INITIAL_ACCUMULATOR = 1e-3


class RowAdagrad:
    """An optimizer that updates `parameters` in place, with one squared-gradient accumulator per row."""

    def __init__(self, parameters: FloatArray, learning_rate: float) -> None:
        self.parameters, self.learning_rate = parameters, learning_rate
        self._accumulators = np.zeros(len(parameters), np.float32)

    def apply_gradient(
        self,
        rows: IntArray | slice,
        gradient: FloatArray,
        row_values: FloatArray | None = None,
        learning_rate_scale: float = 1.0,
    ) -> None:
        """Update `rows`, which must be distinct, at `learning_rate_scale * learning_rate`. Overwrites `gradient`.

        Pass `parameters[rows]` as `row_values`, if it is already available, to avoid gathering it again.
        """
        self._accumulators[rows] += np.einsum("ij,ij->i", gradient, gradient) / gradient.shape[1]
        step_sizes = learning_rate_scale * self.learning_rate / np.sqrt(self._accumulators[rows] + _INITIAL_ACCUMULATOR)
        gradient *= step_sizes[:, np.newaxis]
        self.parameters[rows] = np.subtract(
            self.parameters[rows] if row_values is None else row_values, gradient, out=gradient
        )
