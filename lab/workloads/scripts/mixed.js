let seed = 1;
const random = (limit) => (seed = (seed * 16807) % 2147483647) % limit;
const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
console.log(fibonacci(25));

class Tree {
  constructor(depth) {
    this.left = depth ? new Tree(depth - 1) : null;
    this.right = depth ? new Tree(depth - 1) : null;
  }
  get size() {
    return this.left ? 1 + this.left.size + this.right.size : 1;
  }
}
for (let i = 0; i < 5; i++) console.log(new Tree(12).size);

const counts = new Map();
for (let i = 0; i < 30000; i++) {
  const word = `w${random(3000)}`;
  counts.set(word, (counts.get(word) ?? 0) + 1);
}
const rows = [...counts].map(([word, count]) => ({ word, count, share: count / 300 }));
rows.sort((a, b) => b.count - a.count || (a.word < b.word ? -1 : 1));
for (let i = 0; i < 3; i++) console.log(JSON.parse(JSON.stringify(rows)).length);

const line = rows.map((row) => row.word + "=" + row.count).join(" ");
for (let i = 0; i < 3; i++) {
  const swapped = line.replace(/w(\d+)=(\d+)/g, "$2:$1").toUpperCase();
  console.log(swapped.split(" ").filter((part) => part.includes(String(i))).length);
}

const composite = new Uint8Array(150000);
function* primes() {
  for (let i = 2; i < composite.length; i++) {
    if (composite[i]) continue;
    for (let j = 2 * i; j < composite.length; j += i) composite[j] = 1;
    yield i;
  }
}
let total = 0;
for (const prime of primes()) total += Math.sqrt(prime);
console.log(total);
