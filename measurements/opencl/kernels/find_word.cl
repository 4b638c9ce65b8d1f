kernel void find_word(global uchar *matched, global const uchar *text, constant uchar *word) {
  size_t i = get_global_id(0);
  int k = 0;
  while (k < 16 && text[i + k] == word[k])
    k++;
  matched[i] = k;
}
