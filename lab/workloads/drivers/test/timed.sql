-- A shop: a trigger, upserts, joins, windows and subqueries.
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -65536;
CREATE TABLE customer(id INTEGER PRIMARY KEY, town TEXT, name TEXT UNIQUE);
CREATE TABLE sale(customer INTEGER, day INTEGER, product TEXT, price REAL);
CREATE INDEX by_customer ON sale(customer, day);
CREATE TABLE stock(product TEXT PRIMARY KEY, sold INTEGER) WITHOUT ROWID;
CREATE TRIGGER sell AFTER INSERT ON sale BEGIN
  INSERT INTO stock VALUES (new.product, 1) ON CONFLICT DO UPDATE SET sold = sold + 1;
END;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
  INSERT INTO customer SELECT i, char(65 + i % 26, 97 + i * i % 23) || 'ton', hex(i * 7717) FROM n;
INSERT INTO sale
  SELECT a.id, a.id * b.id % 365, lower(b.town) || a.id % 31, a.id * 37 % 1009 / 4.0 + b.id
  FROM customer a, customer b WHERE b.id <= 16;
SELECT town, round(avg(price), 2) AS mean, count(DISTINCT product) AS products
  FROM customer JOIN sale ON customer = id GROUP BY town ORDER BY 2 DESC, 1 LIMIT 3;
SELECT max(running) AS best FROM (
  SELECT sum(price) OVER (PARTITION BY customer ORDER BY day, price ROWS 3 PRECEDING) AS running
  FROM sale);
SELECT count(*) AS dear FROM sale s
  WHERE day < 120 AND price > (SELECT avg(price) FROM sale WHERE customer = s.customer);
SELECT sum(CASE WHEN sold % 2 THEN length(replace(product, 'on', '')) ELSE -1 END) AS letters
  FROM sale LEFT JOIN stock USING (product) WHERE product GLOB '[a-m]*[0-5]';
