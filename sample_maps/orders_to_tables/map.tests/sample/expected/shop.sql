DELETE FROM "positions";
DELETE FROM "orders";
INSERT INTO "positions" ("number", "line", "item", "qty", "price", "remark") VALUES ('PO-4711', 1, '2000000001012', 120, 0.85, NULL);
INSERT INTO "positions" ("number", "line", "item", "qty", "price", "remark") VALUES ('PO-4711', 2, '2000000001029', 15, 4.20, 'Blue, not black: it''s for the shop');
INSERT INTO "orders" ("number", "ordered", "due", "buyer", "buyer_name") VALUES ('PO-4711', '2026-01-12', '2026-01-20', '2000000000015', 'Corner Stationers');
INSERT INTO "positions" ("number", "line", "item", "qty", "price", "remark") VALUES ('PO-4712', 1, '2000000001036', 40, 2.25, NULL);
INSERT INTO "orders" ("number", "ordered", "due", "buyer", "buyer_name") VALUES ('PO-4712', '2026-01-13', NULL, '2000000000039', 'Pen + Paper');
