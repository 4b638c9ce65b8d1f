// msdfgen SIDE: makes each kind of distance field of a shape, and renders one.
#include "common.h"
#include "msdfgen.h"

using namespace msdfgen;

int main(int argc, char **argv) {
    Shape shape;
    CHECK(readShapeDescription(
        "{ 1,1; 1,9; 5,9; (8,9); 8,7; (8,5.5); 6,5.2; (9,5; 9.5,1); 5,1; # }"
        "{ 3,2.5; 5,2.5; (7,2.5; 7,4.5); 5,4.5; 3,4.5; # } { 3,6; 5,6; (6.5,7); 5,8; 3,8; # }",
        shape));
    shape.normalize();
    edgeColoringSimple(shape, 3);
    int side = atoi(argv[1]);
    Projection projection(side / 10.0, 0);
    Bitmap<float, 1> plain(side, side), rendered(4 * side, 4 * side);
    Bitmap<float, 3> coloured(side, side);
    Bitmap<float, 4> both(side, side);
    generateSDF(plain, shape, projection, 1);
    generatePseudoSDF(plain, shape, projection, 1);
    generateMSDF(coloured, shape, projection, 1);
    generateMTSDF(both, shape, projection, 1);
    distanceSignCorrection(coloured, shape, projection);
    renderSDF(rendered, coloured, 4);
    printf("%.5f %.5f\n", estimateSDFError(coloured, shape, projection, 4), *plain(side / 2, 9));
}
