// mozjpeg PIXELS SIDE: encodes the picture as baseline and as progressive JPEG, and decodes it.
#include "common.h"
#include "jpeglib.h"

static void decode(unsigned char *packed, unsigned long length, int scale) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct in = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&in);
    jpeg_mem_src(&in, packed, length);
    jpeg_read_header(&in, TRUE);
    in.scale_denom = scale;
    jpeg_start_decompress(&in);
    JSAMPROW row = malloc(3 * in.output_width);
    while (in.output_scanline < in.output_height) jpeg_read_scanlines(&in, &row, 1);
    jpeg_finish_decompress(&in);
    jpeg_destroy_decompress(&in);
    free(row);
}

int main(int argc, char **argv) {
    JSAMPLE *pixels = (JSAMPLE *)read_file(argv[1], NULL);
    for (int quality = 60; quality <= 90; quality += 10) {
        struct jpeg_error_mgr errors;
        struct jpeg_compress_struct out = {.err = jpeg_std_error(&errors)};
        unsigned char *packed = NULL;
        unsigned long length = 0;
        jpeg_create_compress(&out);
        jpeg_mem_dest(&out, &packed, &length);
        out.image_width = out.image_height = atoi(argv[2]);
        out.input_components = 3;
        out.in_color_space = JCS_RGB;
        if (quality != 80) jpeg_c_set_int_param(&out, JINT_COMPRESS_PROFILE, JCP_FASTEST);
        jpeg_set_defaults(&out);
        jpeg_set_quality(&out, quality, TRUE);
        jpeg_start_compress(&out, TRUE);
        while (out.next_scanline < out.image_height) {
            JSAMPROW row = pixels + 3 * out.image_width * out.next_scanline;
            jpeg_write_scanlines(&out, &row, 1);
        }
        jpeg_finish_compress(&out);
        jpeg_destroy_compress(&out);
        for (int repeat = 0; repeat < 4; repeat++) decode(packed, length, repeat ? 1 : 2);
        printf("%lu\n", length);
        free(packed);
    }
}
