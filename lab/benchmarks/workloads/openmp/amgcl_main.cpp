// amgcl SIDE STEPS: implicit steps of the heat equation on a square grid, each solved by conjugate
// gradients with algebraic multigrid.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

// AMGCL uses this without including it.
#include <boost/range.hpp>

#include <amgcl/adapter/crs_tuple.hpp>
#include <amgcl/amg.hpp>
#include <amgcl/coarsening/smoothed_aggregation.hpp>
#include <amgcl/make_solver.hpp>
#include <amgcl/relaxation/spai0.hpp>
#include <amgcl/solver/cg.hpp>

using Backend = amgcl::backend::builtin<double>;
using Multigrid =
    amgcl::amg<Backend, amgcl::coarsening::smoothed_aggregation, amgcl::relaxation::spai0>;
using Solver = amgcl::make_solver<Multigrid, amgcl::solver::cg<Backend>>;

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  const int side = atoi(argv[1]), steps = atoi(argv[2]);
  int cells = side * side;
  const double diffusion = 1e-3 * cells;

  std::vector<int> row_starts{0}, columns;
  std::vector<double> values, source;
  auto add = [&](int column, double value) {
    columns.push_back(column);
    values.push_back(value);
  };
  for (int cell = 0; cell < cells; cell++) {
    const int x = cell % side, y = cell / side;
    if (y > 0) add(cell - side, -diffusion);
    if (x > 0) add(cell - 1, -diffusion);
    add(cell, 1 + 4 * diffusion);
    if (x + 1 < side) add(cell + 1, -diffusion);
    if (y + 1 < side) add(cell + side, -diffusion);
    row_starts.push_back(columns.size());
    source.push_back(x < side / 2 && y < side / 3);
  }

  Solver solve(boost::tie(cells, row_starts, columns, values));
  std::vector<double> heat(cells), heated(cells);
  for (int step = 0; step < steps; step++) {
    for (int cell = 0; cell < cells; cell++) heated[cell] = heat[cell] + source[cell];
    solve(heated, heat);
  }
  // AMGCL adds its threads' partial sums in any order, so the last digits vary.
  printf("%.7g\n", std::inner_product(heat.begin(), heat.end(), heat.begin(), 0.));
}
