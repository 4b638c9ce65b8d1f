// auspex launch: follow_links[n](int 32, out int[n], in int[n] = random(n))

kernel void follow_links(int hops, global int *end, global const int *next) {
  int node = get_global_id(0);
  for (int hop = 0; hop < hops; hop++)
    node = next[node];
  end[get_global_id(0)] = node;
}
