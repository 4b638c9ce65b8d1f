// auspex launch: find_word[n](out uchar[n], in uchar[n + 16] = random(4), in uchar[16] = random(4))

kernel void find_word(global uchar *matched, global const uchar *text, constant uchar *word) {
  size_t i = get_global_id(0);
  int k = 0;
  while (k < 16 && text[i + k] == word[k])
    k++;
  matched[i] = k;
}
