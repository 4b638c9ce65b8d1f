// Prepares a mesh for drawing, and prints its statistics: meshoptimizer terrain|torus SIDE

#include "dice.h"
#include "src/meshoptimizer.h"
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Vertex {
    float x, y, z;
};
static const size_t STRIDE = sizeof(Vertex);

template <typename Item> static Item *many(size_t count) {
    return static_cast<Item *>(calloc(count, sizeof(Item)));
}

// Rough and open.
static Vertex terrain(float u, float v) { return {u, v, sinf(9 * u * v) / 5 + roll(100) / 2e4f}; }

// Smooth and closed.
static Vertex torus(float u, float v) {
    float around = 6.2831853f * u, through = 6.2831853f * v, radius = 3 + cosf(through);
    return {radius * cosf(around), radius * sinf(around), sinf(through)};
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    bool closed = !strcmp(arguments[1], "torus");
    size_t side = atoi(arguments[2]), points = side * side, length = 0;
    Vertex *vertices = many<Vertex>(points);
    unsigned *indices = many<unsigned>(6 * points), *other = many<unsigned>(6 * points);
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++) {
            vertices[row * side + column] =
                (closed ? torus : terrain)(float(row) / side, float(column) / side);
            if (closed || (row + 1 < side && column + 1 < side))
                for (const char *corner = "012213"; *corner; corner++)
                    indices[length++] =
                        (row + (*corner >> 1 & 1)) % side * side + (column + (*corner & 1)) % side;
        }
    const float *xyz = &vertices->x;

    meshopt_optimizeVertexCache(indices, indices, length, points);
    meshopt_optimizeOverdraw(indices, indices, length, xyz, points, STRIDE, 1.05f);
    points = meshopt_optimizeVertexFetch(vertices, indices, length, vertices, points, STRIDE);
    printf("%u misses\n",
           meshopt_analyzeVertexCache(indices, length, points, 16, 0, 0).vertices_transformed);
    printf("%u pixels\n",
           meshopt_analyzeOverdraw(indices, length, xyz, points, STRIDE).pixels_shaded);
    printf("%zu simplified\n",
           meshopt_simplify(other, indices, length, xyz, points, STRIDE, length / 10, 0.05f));
    printf("%zu in strips\n",
           meshopt_stripify(many<unsigned>(2 * length), indices, length, points, ~0u));

    meshopt_Meshlet *meshlets = many<meshopt_Meshlet>(meshopt_buildMeshletsBound(length, 64, 96));
    printf("%zu meshlets\n",
           meshopt_buildMeshlets(meshlets, other, many<unsigned char>(2 * length), indices, length,
                                 xyz, points, STRIDE, 64, 96, 0.5f));

    size_t room = meshopt_encodeIndexBufferBound(length, points);
    unsigned char *packed = many<unsigned char>(room);
    size_t index_bytes = meshopt_encodeIndexBuffer(packed, room, indices, length);
    int failed = meshopt_decodeIndexBuffer(other, length, packed, index_bytes);
    size_t vertex_bytes = meshopt_encodeVertexBuffer(packed, room, vertices, points, STRIDE);
    printf("%zu and %zu bytes\n", index_bytes, vertex_bytes);
    return failed || meshopt_decodeVertexBuffer(vertices, points, STRIDE, packed, vertex_bytes);
}
