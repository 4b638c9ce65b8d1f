// lcms2 PIXELS: converts the picture from sRGB to other spaces, through saved profiles.
#include "common.h"
#include "lcms2.h"

static void convert(void *pixels, size_t count, cmsHPROFILE made, cmsUInt32Number format) {
    static char saved[1 << 16];
    cmsUInt32Number length = sizeof saved;
    CHECK(cmsSaveProfileToMem(made, saved, &length));
    cmsHPROFILE from = cmsCreate_sRGBProfile(), to = cmsOpenProfileFromMem(saved, length);
    cmsHTRANSFORM transform = cmsCreateTransform(from, TYPE_RGB_8, to, format, 0, 0);
    CHECK(transform);
    uint8_t *result = malloc(12 * count);
    cmsDoTransform(transform, pixels, result, count);
    printf("%d\n", result[count / 2]);
    free(result);
    cmsDeleteTransform(transform);
    cmsCloseProfile(from), cmsCloseProfile(to), cmsCloseProfile(made);
}

int main(int argc, char **argv) {
    size_t size;
    char *pixels = read_file(argv[1], &size);
    cmsCIExyYTRIPLE wide = {{0.64, 0.33, 1}, {0.21, 0.71, 1}, {0.15, 0.06, 1}};
    cmsToneCurve *gamma = cmsBuildGamma(NULL, 2.2), *curves[] = {gamma, gamma, gamma};
    convert(pixels, size / 3, cmsCreateRGBProfile(cmsD50_xyY(), &wide, curves), TYPE_RGB_8);
    convert(pixels, size / 3, cmsCreateRGBProfile(cmsD50_xyY(), &wide, curves), TYPE_RGB_16);
    convert(pixels, size / 3, cmsCreateGrayProfile(cmsD50_xyY(), gamma), TYPE_GRAY_8);
    convert(pixels, size / 3, cmsCreateLab4Profile(NULL), TYPE_Lab_16);
    convert(pixels, size / 12, cmsCreateXYZProfile(), TYPE_XYZ_FLT);
}
