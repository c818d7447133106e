// Entry point of the batch summary page.

new DataTable(document.getElementById("jobs"), data, { pageSize: 50 });
