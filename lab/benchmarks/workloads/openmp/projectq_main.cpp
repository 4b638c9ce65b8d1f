// projectq QUBITS TRIALS: the energy of an Ising chain in trial states, as a variational
// eigensolver computes it.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

#include "simulator.hpp"

using Qubits = std::vector<unsigned>;

// ProjectQ does not fuse gates by default.
static void apply(Simulator &simulator, const Fusion::Matrix &gate, unsigned target,
                  const Qubits &controls) {
  simulator.apply_controlled_gate(gate, {target}, controls);
  simulator.run();
}

static double trial_energy(const Qubits &qubits, const Simulator::TermsDict &hamiltonian) {
  const int layers = 2;
  Simulator simulator;
  for (unsigned qubit : qubits) simulator.allocate_qubit(qubit);
  for (int layer = 0; layer < layers; layer++) {
    for (unsigned qubit : qubits) {
      const double angle = M_PI * drand48(), cosine = std::cos(angle), sine = std::sin(angle);
      apply(simulator, {{cosine, -sine}, {sine, cosine}}, qubit, {});
      if (qubit > 0) apply(simulator, {{0, 1}, {1, 0}}, qubit, {qubit - 1});
    }
  }
  return simulator.get_expectation_value(hamiltonian, qubits);
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  Qubits qubits(atoi(argv[1]));
  std::iota(qubits.begin(), qubits.end(), 0);
  Simulator::TermsDict hamiltonian;
  for (unsigned qubit : qubits) {
    hamiltonian.push_back({{{qubit, 'X'}}, -0.5});
    if (qubit > 0) hamiltonian.push_back({{{qubit - 1, 'Z'}, {qubit, 'Z'}}, -1});
  }
  double total = 0;
  for (int trials = atoi(argv[2]); trials > 0; trials--) total += trial_energy(qubits, hamiltonian);
  // The last digits depend on how the threads split each sum.
  printf("%.9g\n", total);
}
