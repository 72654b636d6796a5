WITH RECURSIVE answer(x, y, d) USING KEY (x, y) AS (
    SELECT a, b, min(c) FROM road GROUP BY a, b
    UNION ALL
    SELECT offer.*
    FROM (SELECT x, b AS y, min(d + c) AS d FROM answer JOIN road ON answer.y = a GROUP BY x, b) offer
    LEFT JOIN recurring.answer known USING (x, y)
    WHERE known.d IS NULL OR offer.d < known.d
)
SELECT count(*) FROM answer;
