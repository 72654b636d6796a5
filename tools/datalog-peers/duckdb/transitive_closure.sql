WITH RECURSIVE answer(x, y) AS (
    SELECT a, b FROM edge
    UNION
    SELECT x, b FROM answer JOIN edge ON y = a
)
SELECT count(*) FROM answer;
