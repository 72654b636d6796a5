-- `answer` holds the last round's new rows, and `recurring.answer` all rows so far.
WITH RECURSIVE answer(p, x) USING KEY (p, x) AS (
    SELECT a, b FROM address
    UNION ALL
    (
        (
            SELECT a, x FROM assign JOIN answer ON b = p
            UNION ALL
            SELECT a, r.x FROM "load" JOIN answer q ON b = q.p JOIN recurring.answer r ON q.x = r.p
            UNION ALL
            SELECT a, r.x FROM "load" JOIN recurring.answer q ON b = q.p JOIN answer r ON q.x = r.p
            UNION ALL
            SELECT l.x, r.x FROM store JOIN answer l ON a = l.p JOIN recurring.answer r ON b = r.p
            UNION ALL
            SELECT l.x, r.x FROM store JOIN recurring.answer l ON a = l.p JOIN answer r ON b = r.p
        )
        EXCEPT
        SELECT p, x FROM recurring.answer
    )
)
SELECT count(*) FROM answer;
