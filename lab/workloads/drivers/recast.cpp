// recast MESH CELL PATHS: builds a navigation mesh of an OBJ file, and finds paths across it.
#include "common.h"
#include "DetourNavMeshBuilder.h"
#include "DetourNavMeshQuery.h"
#include "Recast.h"
#include <vector>

static dtNavMesh *build(std::vector<float> &points, std::vector<int> &corners, float cell) {
    rcContext context(false);
    dtNavMeshCreateParams made = {};
    int count = points.size() / 3, faces = corners.size() / 3, width, height, size;
    rcCalcBounds(points.data(), count, made.bmin, made.bmax);
    rcCalcGridSize(made.bmin, made.bmax, cell, &width, &height);
    rcHeightfield solid;
    rcCompactHeightfield open;
    rcContourSet contours;
    rcPolyMesh mesh;
    std::vector<unsigned char> areas(faces);
    CHECK(rcCreateHeightfield(&context, solid, width, height, made.bmin, made.bmax, cell, 0.2f));
    rcMarkWalkableTriangles(&context, 45, &points[0], count, &corners[0], faces, &areas[0]);
    CHECK(rcRasterizeTriangles(&context, &points[0], count, &corners[0], &areas[0], faces, solid));
    rcFilterLowHangingWalkableObstacles(&context, 4, solid);
    rcFilterLedgeSpans(&context, 10, 4, solid);
    rcFilterWalkableLowHeightSpans(&context, 10, solid);
    CHECK(rcBuildCompactHeightfield(&context, 10, 4, solid, open));
    CHECK(rcErodeWalkableArea(&context, 2, open) && rcBuildDistanceField(&context, open));
    CHECK(rcBuildRegions(&context, open, 0, 64, 400));
    CHECK(rcBuildContours(&context, open, 1.3f, 40, contours));
    CHECK(rcBuildPolyMesh(&context, contours, 6, mesh));
    CHECK(rcBuildPolyMeshDetail(&context, mesh, open, 1.8f, 0.2f, *rcAllocPolyMeshDetail()));

    std::vector<unsigned short> flags(mesh.npolys, 1);
    made.verts = mesh.verts, made.vertCount = mesh.nverts, made.nvp = 6;
    made.polys = mesh.polys, made.polyCount = mesh.npolys;
    made.polyAreas = mesh.areas, made.polyFlags = flags.data();
    made.cs = cell, made.ch = 0.2f, made.buildBvTree = true;
    unsigned char *data;
    dtNavMesh *result = dtAllocNavMesh();
    CHECK(dtCreateNavMeshData(&made, &data, &size) && dtStatusSucceed(result->init(data, size, 0)));
    return result;
}

int main(int argc, char **argv) {
    std::vector<float> points;
    std::vector<int> corners;
    for (char *line = strtok(read_file(argv[1], nullptr), "\n"); line; line = strtok(0, "\n")) {
        float x, y, z;
        if (sscanf(line, "v %f %f %f", &x, &y, &z) == 3) points.insert(points.end(), {x, y, z});
        std::vector<int> face;
        for (char *at = line; *line == 'f' && (at = strchr(at, ' ')); at++)
            if (atoi(at)) face.push_back(atoi(at) - 1);
        for (size_t i = 2; i < face.size(); i++)
            corners.insert(corners.end(), {face[0], face[i - 1], face[i]});
    }
    dtNavMeshQuery query;
    dtQueryFilter filter;
    query.init(build(points, corners, atof(argv[2])), 2048);
    auto random = [] { return next_random() % 10000 / 1e4f; };
    int total = 0;
    for (int i = 0; i < atoi(argv[3]); i++) {
        dtPolyRef from, to, path[256];
        float start[3], end[3], near[] = {2, 4, 2}, straight[3 * 256];
        int length = 0, turns = 0;
        query.findRandomPoint(&filter, random, &from, start);
        query.findRandomPoint(&filter, random, &to, end);
        query.findNearestPoly(end, near, &filter, &to, nullptr);
        query.findPath(from, to, start, end, &filter, path, &length, 256);
        query.findStraightPath(start, end, path, length, straight, nullptr, nullptr, &turns, 256);
        total += turns;
    }
    printf("%d\n", total);
}
