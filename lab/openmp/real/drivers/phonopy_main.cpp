// Phonopy's lattice dynamics, on crystals with random force constants.
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "repeat.h"

extern "C" {
#include "derivative_dynmat.h"
#include "dynmat.h"
#include "phonopy.h"
}

using Reals = std::vector<double>;
using Indices = std::vector<int64_t>;

static const double identity[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static Reals random_reals(size_t count) {
  Reals values(count);
  for (double &value : values) value = 0.1 + drand48();
  return values;
}

// Phonopy takes pointers to arrays of fixed width.
template <int width, class T> static auto rows(std::vector<T> &flat) {
  return reinterpret_cast<T(*)[width]>(flat.data());
}

// A supercell of `cells` copies of `atoms` atoms, with one shortest vector for each pair.
struct Crystal {
  int64_t atoms, cells, all_atoms = atoms * cells, pairs = atoms * all_atoms;
  Reals masses = random_reals(atoms), vectors = random_reals(3 * pairs);
  Reals forces = random_reals(9 * all_atoms * all_atoms);
  Indices multiplicities, first_copy, first_copy_of_any, original;

  Crystal(int64_t atoms, int64_t cells) : atoms(atoms), cells(cells) {
    for (int64_t pair = 0; pair < pairs; pair++) {
      multiplicities.push_back(1);
      multiplicities.push_back(pair);
    }
    for (int64_t atom = 0; atom < atoms; atom++) first_copy.push_back(atom * cells);
    for (int64_t atom = 0; atom < all_atoms; atom++) {
      original.push_back(atom / cells);
      first_copy_of_any.push_back(atom / cells * cells);
    }
  }
};

static void dynamical_matrices(Crystal c, int64_t points) {
  Reals q = random_reals(3 * points), matrices(points * 18 * c.atoms * c.atoms);
  UNTIL_TIMED(dym_dynamical_matrices_with_dd_openmp_over_qpoints(
      rows<2>(matrices), rows<3>(q), points, c.forces.data(), rows<3>(c.vectors),
      rows<2>(c.multiplicities), nullptr, c.atoms, c.all_atoms, c.masses.data(),
      c.first_copy.data(), c.first_copy_of_any.data(), nullptr, identity, identity, nullptr, 0,
      nullptr, nullptr, 0, 0, /*use_Wang_NAC=*/0, /*hermitianize=*/1));
}

static void derivative(Crystal c) {
  Reals q = random_reals(3), slopes(54 * c.atoms * c.atoms);
  UNTIL_TIMED(ddm_get_derivative_dynmat_at_q(
      rows<2>(slopes), c.atoms, c.all_atoms, c.forces.data(), q.data(), identity[0], identity[0],
      rows<3>(c.vectors), rows<2>(c.multiplicities), c.masses.data(), c.first_copy_of_any.data(),
      c.first_copy.data(), 0, nullptr, nullptr, nullptr, /*is_nac=*/0, /*use_openmp=*/1));
}

static void force_constants(Crystal c) {
  Reals q = random_reals(3 * c.cells), matrices = random_reals(c.cells * 18 * c.atoms * c.atoms);
  Reals forces(9 * c.pairs);
  Indices row_of_atom;
  for (int64_t atom = 0; atom < c.atoms; atom++) row_of_atom.push_back(atom);
  UNTIL_TIMED(dym_transform_dynmat_to_fc(
      forces.data(), rows<2>(matrices), rows<3>(q), rows<3>(c.vectors), rows<2>(c.multiplicities),
      c.masses.data(), c.original.data(), row_of_atom.data(), c.atoms, c.all_atoms,
      /*use_openmp=*/1));
}

static void dipoles(int64_t atoms) {
  const int64_t lattice_points = 8;
  Reals lattice = random_reals(3 * lattice_points), q = random_reals(3);
  Reals charges = random_reals(9 * atoms), positions = random_reals(3 * atoms);
  Reals at_origin = random_reals(18 * atoms), coupling(18 * atoms * atoms);
  UNTIL_TIMED(dym_get_recip_dipole_dipole(
      rows<2>(coupling), rows<2>(at_origin), rows<3>(lattice), lattice_points, atoms, q.data(),
      nullptr, reinterpret_cast<double(*)[3][3]>(charges.data()), identity, rows<3>(positions),
      /*factor=*/1, /*lambda=*/1, /*tolerance=*/1e-5, /*use_openmp=*/1));
}

static void thermal_properties(int64_t points) {
  const int64_t bands = 3;
  const double boltzmann = 1;
  Reals temperatures = {1, 2}, frequencies = random_reals(points * bands);
  Reals properties(3 * temperatures.size());
  Indices weights(points, 1);
  UNTIL_TIMED(phpy_get_thermal_properties(properties.data(), temperatures.data(),
                                          frequencies.data(), weights.data(), temperatures.size(),
                                          points, bands, 0, boltzmann, /*classical=*/0));
}

int main() {
  for (int64_t points : {2, 4, 8, 16, 64, 256, 1024, 4096}) {
    dynamical_matrices(Crystal(1, 8), points);
    thermal_properties(points);
  }
  for (int64_t atoms : {2, 3, 4, 6, 10, 20, 40}) {
    derivative(Crystal(atoms, 4));
    force_constants(Crystal(atoms, 4));
    dipoles(atoms);
  }
}
