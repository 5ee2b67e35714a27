SELECT
  count(*),
  count(CASE WHEN (`customer` IS NULL OR length(replace(replace(replace(replace(replace(replace(replace(replace(CONVERT(`customer` USING utf8mb4), ' ', ''), '\t', ''), '\n', ''), '', ''), '', ''), '\r', ''), ' ', ''), '　', '')) = 0) THEN 1 END),
  count(CASE WHEN (NOT (CONVERT(`status` USING utf8mb4) COLLATE utf8mb4_0900_bin IN ('paid', 'O''Neil\\ ', '')) AND `status` IS NOT NULL) THEN 1 END),
  count(CASE WHEN (`amount` < 0.1 AND `amount` IS NOT NULL) THEN 1 END),
  count(CASE WHEN (char_length(CONVERT(`note` USING utf8mb4)) > 20 AND `note` IS NOT NULL) THEN 1 END),
  count(CASE WHEN (NOT (REGEXP_LIKE(CONVERT(`code` USING utf8mb4), '\\A[Kk\\x{212a}][\\-0-9]+[^\\x{a}]\\z', 'c')) AND `code` IS NOT NULL) THEN 1 END),
  count(CASE WHEN ((NOT (REGEXP_LIKE(CONVERT(`card` USING utf8mb4), '\\A[1-9][0-9]{5}(?:(?:1[8-9]|20)[0-9][0-9](?:(?:0[1-9]|1[0-2])(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])(?:29|30)|(?:0[1357-8]|1[02])31)|(?:(?:1[8-9]|20)(?:0[48]|[2468][048]|[13579][26])|2000)0229)[0-9]{3}[0-9Xx]\\z', 'c')) AND `card` IS NOT NULL) OR (NOT ((((ascii(substr(CONVERT(`card` USING utf8mb4), 1, 1)) - 48) * 7 + (ascii(substr(CONVERT(`card` USING utf8mb4), 2, 1)) - 48) * 9 + (ascii(substr(CONVERT(`card` USING utf8mb4), 3, 1)) - 48) * 10 + (ascii(substr(CONVERT(`card` USING utf8mb4), 4, 1)) - 48) * 5 + (ascii(substr(CONVERT(`card` USING utf8mb4), 5, 1)) - 48) * 8 + (ascii(substr(CONVERT(`card` USING utf8mb4), 6, 1)) - 48) * 4 + (ascii(substr(CONVERT(`card` USING utf8mb4), 7, 1)) - 48) * 2 + (ascii(substr(CONVERT(`card` USING utf8mb4), 8, 1)) - 48) * 1 + (ascii(substr(CONVERT(`card` USING utf8mb4), 9, 1)) - 48) * 6 + (ascii(substr(CONVERT(`card` USING utf8mb4), 10, 1)) - 48) * 3 + (ascii(substr(CONVERT(`card` USING utf8mb4), 11, 1)) - 48) * 7 + (ascii(substr(CONVERT(`card` USING utf8mb4), 12, 1)) - 48) * 9 + (ascii(substr(CONVERT(`card` USING utf8mb4), 13, 1)) - 48) * 10 + (ascii(substr(CONVERT(`card` USING utf8mb4), 14, 1)) - 48) * 5 + (ascii(substr(CONVERT(`card` USING utf8mb4), 15, 1)) - 48) * 8 + (ascii(substr(CONVERT(`card` USING utf8mb4), 16, 1)) - 48) * 4 + (ascii(substr(CONVERT(`card` USING utf8mb4), 17, 1)) - 48) * 2 + CASE WHEN ascii(substr(CONVERT(`card` USING utf8mb4), 18, 1)) > 57 THEN 10 ELSE ascii(substr(CONVERT(`card` USING utf8mb4), 18, 1)) - 48 END) % 11) = 1) AND `card` IS NOT NULL)) THEN 1 END),
  max(`loaded`)
FROM `ods`.`orders` WHERE (dt = '2027-01-01');

SELECT sum(sluice_n) FROM (SELECT count(*) AS sluice_n FROM `ods`.`orders` WHERE (dt = '2027-01-01') AND `shop` IS NOT NULL AND `number` IS NOT NULL GROUP BY CONVERT(`shop` USING utf8mb4) COLLATE utf8mb4_0900_bin, CONVERT(`number` USING utf8mb4) COLLATE utf8mb4_0900_bin HAVING count(*) > 1) sluice_groups;

SELECT count(*) FROM `ods`.`orders` WHERE (dt = '2027-01-01') AND `customer` IS NOT NULL AND NOT EXISTS (SELECT 1 FROM (SELECT DISTINCT unhex(sha2(sluice_k0, 256)) AS sluice_k0 FROM (SELECT CONVERT(`id` USING utf8mb4) COLLATE utf8mb4_0900_bin AS sluice_k0 FROM `ods`.`customers` WHERE `id` IS NOT NULL) sluice_all) sluice_keys WHERE sluice_keys.sluice_k0 = unhex(sha2(CONVERT(`customer` USING utf8mb4) COLLATE utf8mb4_0900_bin, 256)));

SELECT count(*) FROM (select * from ods.refunds where amount < 0) sluice_bad;

-- char(4)
SELECT c FROM t WHERE CONVERT(c USING utf8mb4) COLLATE utf8mb4_0900_bin = 'a' LIMIT 5;

-- float
SELECT c FROM t WHERE c = 1.0000000149011612e-01 LIMIT 5;

-- decimal(12,2)
SELECT c FROM t WHERE c = 0.1 LIMIT 5;

-- date
SELECT c FROM t WHERE c = TIMESTAMP '2027-01-02 03:04:05.5' OR coalesce(month(c) * dayofmonth(c), 0) = 0 LIMIT 5;

-- datetime
SELECT c FROM t WHERE c = TIMESTAMP '2027-01-02 03:04:05.5' OR coalesce(month(c) * dayofmonth(c), 0) = 0 LIMIT 5;

-- timestamp
SELECT c FROM t WHERE c = TIMESTAMP '2027-01-02 03:04:05.5' OR coalesce(month(c) * dayofmonth(c), 0) = 0 LIMIT 5;

SELECT count(*) FROM t WHERE rand() < 0.5;
