-- Fills, indexes, changes and queries one table.
CREATE TABLE item(id INTEGER PRIMARY KEY, kind, name);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40000)
  INSERT INTO item SELECT i, i * 7919 % 1000, printf('%x', i * 2654435761 % 1000003) FROM n;
CREATE INDEX by_name ON item(name);
UPDATE item SET kind = kind + 1 WHERE name LIKE '%a%';
DELETE FROM item WHERE id % 7 = 0;
SELECT kind, count(*), max(name) FROM item GROUP BY kind ORDER BY 2 DESC, 1 LIMIT 5;
SELECT count(*) FROM item a JOIN item b ON b.name = substr(a.name, 2);
