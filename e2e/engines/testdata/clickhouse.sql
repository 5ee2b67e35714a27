SELECT
  count(*),
  countIf((`customer` IS NULL OR NOT match(toString(`customer`), '[^ \t\n\r 　]'))),
  countIf((NOT (toString(`status`) IN ('paid', 'O''Neil\\ ', '')) AND `status` IS NOT NULL)),
  countIf((`amount` < toDecimal128('0.1', 1) AND `amount` IS NOT NULL)),
  countIf((lengthUTF8(toString(`note`)) > 20 AND `note` IS NOT NULL)),
  countIf((NOT (match(toString(`code`), '(?-is)(?i)^k[\\d-]+.$')) AND `code` IS NOT NULL)),
  countIf(((NOT (match(toString(`card`), '(?-is)^[1-9]\\d{5}(?:(?:1[89]|20)\\d\\d(?:(?:0[1-9]|1[0-2])(?:0[1-9]|1\\d|2[0-8])|(?:0[13-9]|1[0-2])(?:29|30)|(?:0[13578]|1[02])31)|(?:(?:1[89]|20)(?:0[48]|[2468][048]|[13579][26])|2000)0229)\\d{3}[\\dXx]$')) AND `card` IS NOT NULL) OR (NOT ((((reinterpretAsUInt8(substringUTF8(toString(`card`), 1, 1)) - 48) * 7 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 2, 1)) - 48) * 9 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 3, 1)) - 48) * 10 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 4, 1)) - 48) * 5 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 5, 1)) - 48) * 8 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 6, 1)) - 48) * 4 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 7, 1)) - 48) * 2 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 8, 1)) - 48) * 1 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 9, 1)) - 48) * 6 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 10, 1)) - 48) * 3 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 11, 1)) - 48) * 7 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 12, 1)) - 48) * 9 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 13, 1)) - 48) * 10 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 14, 1)) - 48) * 5 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 15, 1)) - 48) * 8 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 16, 1)) - 48) * 4 + (reinterpretAsUInt8(substringUTF8(toString(`card`), 17, 1)) - 48) * 2 + CASE WHEN reinterpretAsUInt8(substringUTF8(toString(`card`), 18, 1)) > 57 THEN 10 ELSE reinterpretAsUInt8(substringUTF8(toString(`card`), 18, 1)) - 48 END) % 11) = 1) AND `card` IS NOT NULL))),
  if(count() = 0, NULL, max(`loaded`))
FROM `ods`.`orders` WHERE (dt = '2027-01-01');

SELECT sum(sluice_n) FROM (SELECT count(*) AS sluice_n FROM `ods`.`orders` WHERE (dt = '2027-01-01') AND `shop` IS NOT NULL AND `number` IS NOT NULL GROUP BY toString(`shop`), toString(`number`) HAVING count(*) > 1) sluice_groups;

SELECT count(*) FROM `ods`.`orders` WHERE (dt = '2027-01-01') AND `customer` IS NOT NULL AND (toString(`customer`)) GLOBAL NOT IN (SELECT toString(`id`) AS sluice_k0 FROM `ods`.`customers` WHERE `id` IS NOT NULL);

SELECT count(*) FROM (select * from ods.refunds where amount < 0) sluice_bad;

-- FixedString(4)
SELECT c FROM t WHERE toString(c) = 'a' LIMIT 5;

-- Float32
SELECT c FROM t WHERE (c + 0) = toFloat32(0.1) OR isNaN(c) LIMIT 5;

-- Decimal(12, 2)
SELECT c FROM t WHERE c = toDecimal128('0.1', 1) LIMIT 5;

-- Int64
SELECT c FROM t WHERE c = toDecimal128('0.1', 1) LIMIT 5;

-- Date32
SELECT c FROM t WHERE c = toDateTime64('2027-01-01 19:04:05.500000', 6, 'UTC') LIMIT 5;

-- DateTime64(3, 'UTC')
SELECT c FROM t WHERE c = toDateTime64('2027-01-01 19:04:05.500000', 6, 'UTC') LIMIT 5;

SELECT count(*) FROM t WHERE (rand() / 4294967296) < 0.5;
