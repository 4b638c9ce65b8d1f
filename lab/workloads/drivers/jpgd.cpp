// jpgd FILE: decodes the picture to grey, RGB and RGBA.
#include "common.h"
#include "encoder/jpgd.h"

int main(int argc, char **argv) {
    size_t size;
    auto *bytes = (unsigned char *)read_file(argv[1], &size);
    for (int wanted : (int[]){1, 3, 4, 4, 3, 4}) {
        int width, height, found;
        auto *pixels =
            jpgd::decompress_jpeg_image_from_memory(bytes, size, &width, &height, &found, wanted);
        CHECK(pixels);
        printf("%d\n", pixels[width * height / 2]);
        free(pixels);
    }
}
