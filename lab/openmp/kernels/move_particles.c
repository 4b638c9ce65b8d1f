struct Particle {
  double position[3], velocity[3];
};

void move_particles(int n, struct Particle *particles, const double (*force)[3]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int d = 0; d < 3; d++) {
      particles[i].velocity[d] = 0.9 * particles[i].velocity[d] + 0.01 * force[i][d];
      particles[i].position[d] += 0.01 * particles[i].velocity[d];
    }
}
