insert into orders values (5, 2, 15.00, '2024-06-03 12:00:00');
