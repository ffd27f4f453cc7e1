alter table order_items_old rename to order_items;
