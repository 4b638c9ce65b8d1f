// Marks up the text on standard input, parses that, and prints counts: expat prose|table ROUNDS

#include "dice.h"
#include "expat.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const PROSE[] = {
    "<p>%s</p>\n", "<p>%s &amp; &by;</p>\n", "<p><em>%s</em>&#233;</p>\n", "<!-- %s -->\n",
    "<pre><![CDATA[%s]]></pre>\n",
};
static const char *const TABLE[] = {
    "<t:row t:key=\"%.9s\" unit='m'><t:cell/><t:cell span='2'/></t:row>",
    "<item xmlns='urn:items' name=\"%.20s\" size='12' sold='no'/>",
    "<größe><x>1</x><y>22</y><label>%.6s</label></größe>",
    "<?sort by='%.5s'?>",
    "<link to=' %.30s &lt;' xml:lang='en'></link>",
};
static unsigned long elements, attributes, characters;

static void start(void *unused, const char *name, const char **pairs) {
    for (elements++; *pairs; pairs += 2)
        attributes++;
}

static void end(void *unused, const char *name) {}

static void text(void *unused, const char *start, int length) { characters += length; }

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    const char *const *forms = strcmp(arguments[1], "table") ? PROSE : TABLE;
    static char document[1 << 22], line[256];
    char *last = stpcpy(document, "<!DOCTYPE all [<!ENTITY by 'us'>]><all xmlns:t='urn:tables'>");
    while (last < document + sizeof document - 1000 && fgets(line, sizeof line, stdin))
        last += sprintf(last, forms[roll(5)], line);
    last = stpcpy(last, "</all>");
    for (int rounds = atoi(arguments[2]); rounds; rounds--) {
        XML_Parser parser = XML_ParserCreateNS(NULL, '|');
        XML_SetHashSalt(parser, rounds);
        XML_SetElementHandler(parser, start, end);
        XML_SetCharacterDataHandler(parser, text);
        for (char *next = document; next < last; next += 8192) {
            int is_final = last - next <= 8192;
            if (!XML_Parse(parser, next, is_final ? last - next : 8192, is_final))
                return 1;
        }
        XML_ParserFree(parser);
    }
    printf("%lu %lu %lu\n", elements, attributes, characters);
}
