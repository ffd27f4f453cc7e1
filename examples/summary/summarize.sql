create table if not exists sales_by_country (day text, country text, orders integer, cents integer);

-- A second run on one day replaces that day's figures.
delete from sales_by_country where day = date(:slot);

insert into sales_by_country
select date(:slot), country, count(*), sum(cents)
from orders join customers on customers.id = orders.customer_id
group by country;
