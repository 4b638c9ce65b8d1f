// Combines and inflates polygons, and prints their areas: clipper scribbles|gears ROUNDS

#include "clipper.hpp"
#include "dice.h"
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace ClipperLib;

// One path, which crosses itself often.
static Paths scribble() {
    Paths paths(1);
    for (int corner = 0; corner < 40; corner++) {
        cInt x = roll(100000);
        paths[0].push_back(IntPoint(x, roll(100000)));
    }
    return paths;
}

// Many simple paths, which overlap here and there.
static Paths gears() {
    Paths paths(60);
    for (Path &path : paths) {
        int x = roll(200000), y = roll(200000), corners = 4 * (8 + roll(24));
        for (int corner = 0; corner < corners; corner++) {
            double angle = 2 * M_PI * corner / corners, radius = corners * (corner & 2 ? 130 : 110);
            path.push_back(IntPoint(x + radius * cos(angle), y + radius * sin(angle)));
        }
    }
    return paths;
}

static void print(const Paths &paths) {
    double area = 0;
    for (const Path &path : paths)
        area += Area(path);
    printf("%zu %.0f\n", paths.size(), area);
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    bool are_gears = !strcmp(arguments[1], "gears");
    for (int round = atoi(arguments[2]); round; round--) {
        Clipper clipper;
        for (PolyType role : {ptSubject, ptClip})
            clipper.AddPaths(are_gears ? gears() : scribble(), role, true);
        Paths combined, inflated;
        clipper.Execute(ClipType(round % 4), combined, are_gears ? pftNonZero : pftEvenOdd);
        print(combined);
        ClipperOffset offset(2, 20);
        offset.AddPaths(combined, JoinType(round % 3), etClosedPolygon);
        offset.Execute(inflated, 300);
        print(inflated);
    }
}
