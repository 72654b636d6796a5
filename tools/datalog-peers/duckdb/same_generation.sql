WITH RECURSIVE answer(x, y) AS (
    SELECT l.b, r.b FROM edge l JOIN edge r ON l.a = r.a AND l.b != r.b
    UNION
    SELECT l.b, r.b FROM answer JOIN edge l ON x = l.a JOIN edge r ON y = r.a
)
SELECT count(*) FROM answer;
