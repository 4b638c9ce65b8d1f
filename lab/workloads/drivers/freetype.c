// freetype FONT: renders Latin glyphs at many sizes, with each kind of hinting.
#include "common.h"
#include <ft2build.h>
#include FT_FREETYPE_H

int main(int argc, char **argv) {
    int modes[] = {FT_LOAD_DEFAULT, FT_LOAD_NO_HINTING, FT_LOAD_TARGET_LIGHT, FT_LOAD_TARGET_MONO,
                   FT_LOAD_DEFAULT};
    FT_Library library;
    FT_Face face;
    long width = 0;
    CHECK(!FT_Init_FreeType(&library) && !FT_New_Face(library, argv[1], 0, &face));
    for (int size = 8; size < 72; size++) {
        CHECK(!FT_Set_Pixel_Sizes(face, 0, size));
        for (unsigned letter = 32, last = 0; letter < 256; letter++) {
            FT_Vector kerning;
            unsigned glyph = FT_Get_Char_Index(face, letter);
            CHECK(!FT_Load_Glyph(face, glyph, FT_LOAD_RENDER | modes[size % COUNT(modes)]));
            FT_Get_Kerning(face, last, glyph, FT_KERNING_DEFAULT, &kerning);
            width += face->glyph->advance.x + kerning.x;
            last = glyph;
        }
    }
    printf("%ld\n", width);
    FT_Done_FreeType(library);
}
