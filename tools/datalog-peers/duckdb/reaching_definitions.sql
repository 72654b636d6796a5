WITH RECURSIVE answer(n, d) AS (
    SELECT flow.b, a FROM writes JOIN flow USING (a)
    UNION
    SELECT flow.b, d FROM answer JOIN writes own ON d = own.a JOIN flow ON n = flow.a
    WHERE NOT EXISTS (SELECT 1 FROM writes other WHERE other.a = n AND other.b = own.b)
)
SELECT count(*) FROM answer;
