SELECT COUNT(*) FROM `sandbox.sales_snowmelt.work_table`;
ALTER TABLE `sandbox.sales.ORDERS_replacement_20260301_1a2b3c4d` SET OPTIONS (expiration_timestamp = NULL);
ALTER TABLE `sandbox.sales.ORDERS` RENAME TO `ORDERS_kept_20260301_1a2b3c4d`;
ALTER TABLE `sandbox.sales.ORDERS_replacement_20260301_1a2b3c4d` RENAME TO `ORDERS`;
