// Qulacs's gates and measurements, on state vectors and density matrices.
#include <cmath>
#include <cstdlib>
#include <vector>

#include "constant.hpp"
#include "init_ops.hpp"
#include "memory_ops_dm.hpp"
#include "repeat.h"
#include "stat_ops.hpp"
#include "stat_ops_dm.hpp"
#include "update_ops.hpp"

// Of modulus one, so that repeated calls neither overflow nor reach denormals.
static const CTYPE phase = std::polar(1., 0.3);

static std::vector<CTYPE> random_state(ITYPE size) {
  std::vector<CTYPE> state(size);
  for (CTYPE &amplitude : state) amplitude = std::polar(1 / std::sqrt(size), 6 * drand48());
  return state;
}

// Most gates have one loop for qubit 0 and another for the rest.
static void apply_gates(CTYPE *state, ITYPE size) {
  for (UINT target : {0, 2}) {
    UNTIL_TIMED(H_gate(target, state, size));
    UNTIL_TIMED(Y_gate(target, state, size));
    UNTIL_TIMED(Z_gate(target, state, size));
    UNTIL_TIMED(CNOT_gate(1, target, state, size));
    UNTIL_TIMED(single_qubit_phase_gate(target, phase, state, size));
  }
  UNTIL_TIMED(single_qubit_dense_matrix_gate(2, HADAMARD_MATRIX, state, size));
  UNTIL_TIMED(state_multiply(phase, state, size));
  UNTIL_TIMED(normalize(1, state, size));
}

static void measure(const CTYPE *state, const CTYPE *other, ITYPE size) {
  const UINT qubits[] = {0, 2}, outcomes[] = {1, 0};
  UNTIL_TIMED(state_norm_squared(state, size));
  UNTIL_TIMED(state_inner_product(state, other, size));
  UNTIL_TIMED(M0_prob(1, state, size));
  UNTIL_TIMED(marginal_prob(qubits, outcomes, 2, state, size));
  // A logarithm for each amplitude.
  if (size <= 1 << 16) UNTIL_TIMED(measurement_distribution_entropy(state, size));
}

static void use_state_vector(UINT qubits) {
  const ITYPE size = 1ULL << qubits;
  std::vector<CTYPE> state = random_state(size), other = random_state(size);
  apply_gates(state.data(), size);
  measure(state.data(), other.data(), size);
  UNTIL_TIMED(state_add(other.data(), state.data(), size));
  UNTIL_TIMED(state_add_with_coef(phase, other.data(), state.data(), size));
  UNTIL_TIMED(P0_gate(1, state.data(), size));
  UNTIL_TIMED(initialize_quantum_state(state.data(), size));
}

static void use_density_matrix(UINT qubits) {
  const ITYPE side = 1ULL << qubits;
  std::vector<CTYPE> pure = random_state(side), other = random_state(side * side);
  std::vector<CTYPE> matrix(side * side);
  UNTIL_TIMED(dm_initialize_quantum_state(matrix.data(), side));
  UNTIL_TIMED(dm_initialize_with_pure_state(matrix.data(), pure.data(), side));
  UNTIL_TIMED(dm_state_norm_squared(matrix.data(), side));
  UNTIL_TIMED(dm_measurement_distribution_entropy(matrix.data(), side));
  UNTIL_TIMED(dm_state_multiply(phase, matrix.data(), side));
  UNTIL_TIMED(dm_state_add(other.data(), matrix.data(), side));
}

int main() {
  // By default Qulacs drops to one thread for small states, which would hide what a fork costs.
  setenv("QULACS_PARALLEL_NQUBIT_THRESHOLD", "1", 1);
  for (UINT qubits : {4, 7, 9, 10, 11, 12, 14, 16, 19}) use_state_vector(qubits);
  for (UINT qubits : {2, 3, 4, 5, 6, 7, 9}) use_density_matrix(qubits);
}
