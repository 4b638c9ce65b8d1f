// tsne POINTS ITERATIONS: embeds clustered points in the plane, with the package's defaults.
#include <cstdio>
#include <cstdlib>
#include <omp.h>
#include <vector>

// The package has no header for this.
extern "C" void tsne_run_double(double *points, int count, int dimensions, double *embedding,
                                int embedding_dimensions, double perplexity, double theta,
                                int threads, int iterations, int exaggerated_iterations, int seed,
                                bool start_from_embedding, int verbose, double exaggeration,
                                double learning_rate, double *final_error, int distance);

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  const int count = atoi(argv[1]), iterations = atoi(argv[2]), dimensions = 16, clusters = 10;
  std::vector<double> centres(clusters * dimensions), points, embedding(2 * count);
  for (double &coordinate : centres) coordinate = 3 * drand48();
  for (int i = 0; i < count * dimensions; i++)
    points.push_back(centres[i % centres.size()] + drand48());

  tsne_run_double(points.data(), count, dimensions, embedding.data(), 2, 30, 0.5,
                  omp_get_max_threads(), iterations, iterations / 4, 1, false, 0, 12, 200, nullptr,
                  1);
  for (double coordinate : embedding) printf("%a\n", coordinate);
}
