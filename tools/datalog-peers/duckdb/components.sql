WITH RECURSIVE link AS MATERIALIZED (SELECT a, b FROM edge UNION ALL SELECT b, a FROM edge),
answer(x, c) USING KEY (x) AS (
    SELECT DISTINCT a, a FROM link
    UNION ALL
    SELECT offer.*
    FROM (SELECT b AS x, min(c) AS c FROM answer JOIN link ON answer.x = a GROUP BY b) offer
    JOIN recurring.answer known USING (x)
    WHERE offer.c < known.c
)
SELECT count(*) FROM answer;
