// Small, and yet it has every kind of message and command: spills, folds, edges, regions, throws.
#define EIGHT(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)
long rare(long);
double measure(double);
struct Guard {
  ~Guard();
};

long crowded(const long *p, int n) {
#define LOAD(i) long a##i = p[i], b##i = p[8 + i];
#define STEP(i) a##i += b##i ^ k;
#define SUM(i) +a##i *b##i
  EIGHT(LOAD)
  for (int k = 0; k < n; k++) {
    if (p[k] == 77)
      a3 = rare(a1 + 0x123456789);
    EIGHT(STEP)
  }
  return 0 EIGHT(SUM);
}

double guarded(double x, int n) {
  Guard guard;
  while (n--)
    x = measure(x * 1.25) * 1.25 + x;
  return x;
}

long seldom(long *p, long x) {
  if (__builtin_expect(x == 5, 0))
    x = rare(x) + p[1];
  p[0] = x;
  if (__builtin_expect(p[2] == 9, 0))
    return rare(x) + 1;
  return x;
}

unsigned long extended(const unsigned char *table, unsigned x, unsigned y, long *out) {
  const unsigned hash = x * 2654435761U >> y;
  const unsigned long both = x + 3 * y;
  if (table[hash])
    *out = rare(both);
  return table[hash + x];
}
