WITH RECURSIVE answer(x, y, l) AS (
    SELECT a, b, c FROM link
    UNION
    SELECT x, b, l FROM answer JOIN link ON y = a AND l = c
)
SELECT count(*) FROM answer;
