// For the drivers of regular expressions, to match in the generated text.
static const char *const patterns[] = {
    "[a-z]+@[a-z]+\\.example",
    "(\\d{4})-(\\d\\d)-(\\d\\d)",
    "(?i)tine|sura|hodo|kurpa",
    "\\b(\\w+) \\1\\b",
    "(?m)^[A-Z].*?\\d+\\.$",
    "\\b(?:[bcd][aeo])+n?(?= )",
    "\\w+,\\s+[^ .]{3,8}",
    "vurke",
};
